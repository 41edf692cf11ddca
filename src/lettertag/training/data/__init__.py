"""From labelled documents to the batches of an epoch."""
