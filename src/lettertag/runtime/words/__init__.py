"""From a word to what the network reads: its characters, its vectors and its stored encoding."""
