# Headless, because a session lives on one server: clients name the pod, as in quarry-0.quarry.
apiVersion: v1
kind: Service
metadata:
  name: quarry
  labels: {app.kubernetes.io/name: quarry}
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: quarry}
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: page, port: 8080, targetPort: page}
    - {name: metrics, port: 9464, targetPort: metrics}
