"""What this computer has, what each preset needs of it, and which preset suits it."""
