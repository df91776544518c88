"""What is drawn: cards, wires and notes, kept equal to the document."""
