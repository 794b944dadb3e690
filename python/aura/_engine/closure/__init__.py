"""Closure Budgets for hosts. Every rule is in Rust; `aura.closure` has the public names."""
