apiVersion: v2
name: hook
description: A stand-in with a hook Job
version: 0.1.0
