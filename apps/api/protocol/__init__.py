"""What all calls share: keys, bodies, errors, paging and safe repeats."""
