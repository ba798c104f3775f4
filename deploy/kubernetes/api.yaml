apiVersion: apps/v1
kind: Deployment
metadata: {name: parkstill-api}
spec:
  replicas: 2
  selector:
    matchLabels: {app: parkstill-api}
  template:
    metadata:
      labels: {app: parkstill-api}
    spec:
      # Kubernetes would otherwise set PARKSTILL_* variables of its own.
      enableServiceLinks: false
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      initContainers:
        - name: migrate
          image: parkstill-server
          args: [migrate]
          envFrom: [secretRef: {name: parkstill}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
      containers:
        - name: api
          image: parkstill-server
          args: [serve, --no-jobs]
          envFrom: [secretRef: {name: parkstill}]
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          resources:
            requests: {cpu: "1", memory: 512Mi}
          env:
            # Believes the last forwarded address alone, which the ingress wrote.
            - {name: FORWARDED_ALLOW_IPS, value: "*"}
          ports: [{name: http, containerPort: 8000}]
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata: {name: parkstill-api}
spec:
  selector: {app: parkstill-api}
  ports: [{name: http, port: 80, targetPort: http}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: parkstill
  # A frame may be 20 MB. Both NGINX controllers stop at 1 MB unless told otherwise.
  annotations:
    nginx.ingress.kubernetes.io/proxy-body-size: 21m
    nginx.org/client-max-body-size: 21m
spec:
  tls: [{hosts: [parking.example.org], secretName: parkstill-tls}]
  rules:
    - host: parking.example.org
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: parkstill-api, port: {name: http}}
