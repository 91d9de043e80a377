"""One module per upstream format. Text in, facts with quotes out, and no I/O."""
