# Read before a project's Makefile in a dry run, so that no recipe does anything.
%: override SHELL := true
# A Makefile may find its own folder by the first name in this list.
MAKEFILE_LIST :=
