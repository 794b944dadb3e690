"""Linux desktop notifications, in and out."""
