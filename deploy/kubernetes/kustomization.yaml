# Needs a Secret named parkstill, and your own PostgreSQL, Redis and S3: see docs/deployment.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [api.yaml, jobs.yaml]
images:
  - name: parkstill-server
    newName: parkstill-server  # Where you pushed deploy/server.Dockerfile's image.
    newTag: "0.2.0"
