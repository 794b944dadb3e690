"""Gets models onto the device."""
