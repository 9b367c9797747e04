"""The model roles (detector, encoder, vlm) and the backends that fill them."""
