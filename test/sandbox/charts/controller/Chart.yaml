apiVersion: v2
name: controller
description: A stand-in controller, with a CRD and a webhook
version: 0.1.0
