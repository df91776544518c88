"""Turns a flow into files that run it elsewhere: a script, a cron line, systemd units, a workflow or an image."""
