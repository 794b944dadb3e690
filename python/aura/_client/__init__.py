"""The typed client of the native module. Encoding, times in milliseconds and Rust's replies stay in here."""
