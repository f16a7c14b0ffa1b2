class Node(val value: Int, val left: Node? = null, val right: Node? = null)

suspend fun SequenceScope<Int>.visit(node: Node?) {
    if (node == null) return
    visit(node.left)
    yield(node.value)
    visit(node.right)
}

fun main() {
    val tree = Node(8, Node(3, Node(1), Node(6)), Node(12, right = Node(15)))
    val inOrder = sequence<Int> { visit(tree) }
    println(inOrder.toList())
    println(inOrder.zipWithNext().all { (a, b) -> a < b })
}
