"""From the measurements of several seeds to a verdict on each of the paper's claims."""
