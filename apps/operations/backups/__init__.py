"""A backup is a folder: the database, the stored files, the secret key and a manifest of them."""
