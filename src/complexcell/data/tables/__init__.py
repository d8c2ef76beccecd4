"""Tables in any format: file -> cells and a dialect -> roles -> a typed frame, and back."""
