"""The Arm view: a planar arm beside its configuration space."""
