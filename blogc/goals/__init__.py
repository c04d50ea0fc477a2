"""What is asked of a logic program: its queries, and the goals of cplint that sample."""
