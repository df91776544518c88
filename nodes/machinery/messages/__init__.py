"""Chat, push and e-mail messages, and what is common to all that is sent."""
