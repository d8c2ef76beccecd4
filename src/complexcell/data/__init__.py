"""From users' files to rows of 0s and 1s."""
