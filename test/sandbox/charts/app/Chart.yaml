apiVersion: v2
name: app
description: A stand-in application, with a Service
version: 0.1.0
