"""What `lanewise solve` runs."""
