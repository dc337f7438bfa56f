"""One module for each subcommand of `scrapeqc`."""
