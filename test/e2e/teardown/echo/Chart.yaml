apiVersion: v2
name: echo
description: Writes the values that it was given into a Secret.
version: 1.2.3
