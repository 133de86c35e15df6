# Apply this too where the Prometheus Operator runs. The job is named after the service: "quarry".
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: quarry
  labels: {app.kubernetes.io/name: quarry}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: quarry}
  endpoints:
    - port: metrics
      scheme: https
      interval: 15s
      authorization:
        credentials: {name: quarry, key: token}
      tlsConfig:
        serverName: quarryd
        ca:
          secret: {name: quarry, key: tls.crt}
