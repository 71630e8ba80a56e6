"""Dweomer: a scripting language for game item effects."""
