# Set the brokers, the topic and the image below. Then:
#   kubectl create secret generic tidecast --from-literal=http-token=$(openssl rand -hex 16)
#   kubectl apply -f deploy/kubernetes.yaml
# State lives in Kafka, so the pods need no volume. More replicas than input partitions sit idle.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tidecast
data:
  config.toml: |
    [kafka]
    brokers = ["kafka:9092"]
    group = "tidecast"

    [[stream]]
    topic = "readings"

    [output]
    topic = "forecasts"

    [http]
    listen = "0.0.0.0:9464"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tidecast
  labels: {app.kubernetes.io/name: tidecast}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: tidecast}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tidecast}
    spec:
      automountServiceAccountToken: false
      # The Service below would otherwise set TIDECAST_* variables, which are the daemon's overrides.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tidecast
          image: localhost/tidecast:dev # built from deploy/Dockerfile and pushed to your registry
          ports:
            - {name: http, containerPort: 9464}
          env:
            - name: POD_IP
              valueFrom: {fieldRef: {fieldPath: status.podIP}}
            - {name: TIDECAST_HTTP_ADVERTISE, value: "http://$(POD_IP):9464"}
            - name: TIDECAST_HTTP_TOKEN
              valueFrom: {secretKeyRef: {name: tidecast, key: http-token}}
            - {name: TIDECAST_LOG_FORMAT, value: json}
            - {name: GOMEMLIMIT, value: 3600MiB}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 4Gi}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/tidecast, readOnly: true}
      volumes:
        - name: config
          configMap: {name: tidecast}
---
apiVersion: v1
kind: Service
metadata:
  name: tidecast
  labels: {app.kubernetes.io/name: tidecast}
spec:
  # Headless, so that Prometheus finds each pod; and a pod's metrics matter most when it is not ready.
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: tidecast}
  ports:
    - {name: http, port: 9464, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: tidecast
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {app.kubernetes.io/name: tidecast}
