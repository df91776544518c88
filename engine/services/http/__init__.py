"""Makes requests: within their limits, politely, and only to where the flow may reach."""
