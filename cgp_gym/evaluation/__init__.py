"""Test scores and audits, for any policy."""
