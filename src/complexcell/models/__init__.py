"""Each model's mathematics, and the encoded rows that it works on."""
