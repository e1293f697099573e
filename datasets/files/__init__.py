"""Readers of files, each giving the Cells under the header."""
