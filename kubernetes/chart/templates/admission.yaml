{{- /* A node can confine only the pods that have the RuntimeClass, so no selected pod may lack it. */}}
{{- range $kind := list "CordonProfile" "ClusterCordonProfile" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ lower $kind }}
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: cordon.example/v1, kind: {{ $kind }}}
  matchConstraints:
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ append (default list $.Values.exemptNamespaces) $.Release.Namespace | toJson }}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: is-unconfined
      expression: object.spec.?runtimeClassName.orValue('') != 'cordon'
    - name: has-new-labels
      expression: oldObject == null || oldObject.metadata.?labels.orValue({}) != object.metadata.?labels.orValue({})
  variables:
    - name: labels
      expression: object.metadata.?labels.orValue({})
    - name: wanted
      expression: params.spec.podSelector.?matchLabels.orValue({})
    - name: selected
      expression: >-
        request.namespace in params.spec.?namespaces.orValue([request.namespace]) &&
        variables.wanted.all(key, key in variables.labels && variables.labels[key] == variables.wanted[key]) &&
        params.spec.podSelector.?matchExpressions.orValue([]).all(one,
          (one.operator in ['In', 'Exists']) == (one.key in variables.labels &&
            (one.operator in ['Exists', 'DoesNotExist'] || variables.labels[one.key] in one.?values.orValue([]))))
  validations:
    - expression: "!variables.selected"
      messageExpression: >-
        'the {{ $kind }} ' + string(params.metadata.name) + ' selects this pod, so it needs "runtimeClassName: cordon"'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ lower $kind }}
spec:
  policyName: {{ lower $kind }}
  validationActions: [Deny]
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
{{- end }}
