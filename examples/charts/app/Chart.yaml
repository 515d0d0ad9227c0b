apiVersion: v2
name: app
description: nginx behind a load balancer
version: 0.1.0
