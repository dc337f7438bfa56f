"""What `manage.py serve` runs: the web server and the worker clusters, under one supervisor."""
