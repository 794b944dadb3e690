"""Gets models onto the device, and trains adapters for them."""
