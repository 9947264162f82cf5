mod input;

use simplifier::{AstArena, constructor_select, constructor_simplify, rewrite_Expr};

fn main() {
    let arena = AstArena::new();
    let (mut ctx, input) = (&arena, input::expression(&arena));
    let simple = rewrite_Expr(&mut ctx, input, 1000, constructor_simplify).expect("enough fuel");
    let code = constructor_select(&mut ctx, simple);
    println!("input:      {input:?}\nsimplified: {simple:?}\nselected:   {code:?}");
}
