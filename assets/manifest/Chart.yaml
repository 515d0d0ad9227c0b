apiVersion: v2
name: manifest
description: Applies the objects in its values as they are.
# A new version would upgrade every Manifest of every user.
version: 1.0.0
