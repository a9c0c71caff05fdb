apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clustercordonprofiles.cordon.example
spec:
  group: cordon.example
  scope: Cluster
  names: {kind: ClusterCordonProfile, plural: clustercordonprofiles, categories: [cordon]}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Problem, type: string, jsonPath: ".status.nodes[?(@.inForce==false)].message"}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Confines pods of any namespace.
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [podSelector, profile]
              properties:
                podSelector:
                  description: The pods to confine. An empty one selects them all.
                  type: object
                  x-kubernetes-map-type: atomic
                  properties:
                    matchLabels: {type: object, additionalProperties: {type: string}}
                    matchExpressions:
                      type: array
                      items:
                        type: object
                        required: [key, operator]
                        properties:
                          key: {type: string}
                          operator: {type: string, enum: [In, NotIn, Exists, DoesNotExist]}
                          values: {type: array, items: {type: string}}
                namespaces:
                  description: If it is given, only pods in these are selected.
                  type: array
                  minItems: 1
                  items: {type: string}
                profile:
                  description: A profile, as in a file. It can extend others only by name.
                  type: object
                  # A misspelled key must reach the nodes, which refuse it. Pruning would drop its rules.
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    description: {type: string}
                    otherwise: {type: string, enum: [deny, ask]}
                    audit: {type: string, enum: [denials, all, strict]}
                    allow: &rules
                      type: object
                      additionalProperties:
                        type: array
                        items: {x-kubernetes-preserve-unknown-fields: true}
                    ask: *rules
                    deny: *rules
                    lift: *rules
                    quiet: *rules
            status:
              type: object
              properties:
                nodes:
                  description: Each node that has a selected pod, and one that has found the profile bad.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      pods: {type: integer}
                      inForce: {type: boolean}
                      message: {type: string}
