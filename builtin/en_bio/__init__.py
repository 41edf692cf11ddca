"""The data and the teachers of `en-bio`."""
