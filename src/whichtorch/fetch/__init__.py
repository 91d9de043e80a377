"""The only code that touches the network: live hosts, mirrors, the archive and remote zips."""
