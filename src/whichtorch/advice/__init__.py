"""Does a build run on a machine, and which one should be installed?"""
