apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: quarry
  labels: {app.kubernetes.io/name: quarry}
spec:
  serviceName: quarry
  replicas: 2
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: quarry}
  template:
    metadata:
      labels: {app.kubernetes.io/name: quarry}
    spec:
      automountServiceAccountToken: false
      # Links would add variables named QUARRY_*, which the server reads as settings.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: quarryd
          image: quarry
          env:
            - {name: QUARRY_TLS_CERT, value: /etc/quarry/tls.crt}
            - {name: QUARRY_TLS_KEY, value: /etc/quarry/tls.key}
            - {name: QUARRY_STOP_TIMEOUT, value: 25s}
            # The server would otherwise count the node's cores.
            - name: QUARRY_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: page, containerPort: 8080}
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: "2", memory: 4Gi}
            limits: {memory: 4Gi}
          # Kubernetes' own gRPC probe speaks no TLS.
          startupProbe:
            exec: &health
              command: [quarry, --credentials, /var/lib/quarry-shared/credentials.json, health]
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 150
          readinessProbe: {exec: *health, periodSeconds: 10, timeoutSeconds: 5}
          livenessProbe: {exec: *health, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 6}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/quarry}
            - {name: secret, mountPath: /etc/quarry, readOnly: true}
            - {name: shared, mountPath: /var/lib/quarry-shared}
            - {name: secret, mountPath: /var/lib/quarry-shared/token, subPath: token, readOnly: true}
      volumes:
        - name: secret
          secret: {secretName: quarry, defaultMode: 288}  # 0440
        - name: shared
          emptyDir: {sizeLimit: 1Mi}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
