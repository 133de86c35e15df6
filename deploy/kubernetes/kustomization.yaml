# kubectl apply -k deploy/kubernetes, after making the secret that docs/kubernetes.md describes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [service.yaml, statefulset.yaml]
images:
  - {name: quarry, newName: quarry, newTag: local}
