apiVersion: v2
name: hcp-terraform-operator
description: A stand-in with the operator's Deployment and CRDs.
version: 2.12.0
