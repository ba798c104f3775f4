apiVersion: apps/v1
kind: Deployment
metadata: {name: parkstill-scheduler}
spec:
  replicas: 1
  selector:
    matchLabels: {app: parkstill-scheduler}
  template:
    metadata:
      labels: {app: parkstill-scheduler}
    spec:
      # Kubernetes would otherwise set PARKSTILL_* variables of its own.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: scheduler
          image: parkstill-server
          args: [scheduler]
          envFrom: [secretRef: {name: parkstill}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            requests: {cpu: "0.1", memory: 256Mi}
          readinessProbe:
            exec: {command: [parkstill, check]}
            periodSeconds: 60
            timeoutSeconds: 30
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: parkstill-labeller}
spec:
  replicas: 1
  selector:
    matchLabels: {app: parkstill-labeller}
  template:
    metadata:
      labels: {app: parkstill-labeller}
    spec:
      # Kubernetes would otherwise set PARKSTILL_* variables of its own.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: labeller
          image: parkstill-server
          args: [worker, --queue=labelling, --concurrency=1]
          envFrom: [secretRef: {name: parkstill}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            requests: {cpu: "2", memory: 2Gi}
          readinessProbe:
            exec: {command: [parkstill, check]}
            periodSeconds: 60
            timeoutSeconds: 30
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: parkstill-trainer}
spec:
  replicas: 1
  selector:
    matchLabels: {app: parkstill-trainer}
  template:
    metadata:
      labels: {app: parkstill-trainer}
    spec:
      # Kubernetes would otherwise set PARKSTILL_* variables of its own.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: trainer
          image: parkstill-server
          args: [worker, --queue=training, --concurrency=1]
          envFrom: [secretRef: {name: parkstill}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            requests: {cpu: "1", memory: 2Gi}
          readinessProbe:
            exec: {command: [parkstill, check]}
            periodSeconds: 60
            timeoutSeconds: 30
