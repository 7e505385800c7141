apiVersion: v2
name: unpend
description: Says why a Kubernetes pod is Pending, and what will fix it
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [scheduler, pending, diagnosis, operator]
annotations:
  artifacthub.io/license: Apache-2.0
