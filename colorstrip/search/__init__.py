"""Search by picture, colour and shape."""
