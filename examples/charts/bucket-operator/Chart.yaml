apiVersion: v2
name: bucket-operator
description: The outline of an operator. Its image does nothing; put your own in its place.
version: 0.1.0
