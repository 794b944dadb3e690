"""What people see. Everything is printed through `screen.Screen`."""
